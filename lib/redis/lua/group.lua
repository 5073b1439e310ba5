-- Opens the scripts of a consumer group. KEYS[4] is the group's hash, which holds its epoch, the position
-- that it has read up to, the events that it has lost, and `POSITION COUNT` for each pending entry.

local GROUP_HASH, GROUP = KEYS[4], ARGV[1]

local function acknowledge(id)
  redis.call('XACK', STREAM, GROUP, id)
  redis.call('HDEL', GROUP_HASH, id)
end

-- Acknowledges all of `ids`, or none if another worker has finished any of them. A script that applies an
-- effect only when this succeeds applies it once, however often the entries are delivered.
local function acknowledgeAll(ids)
  for _, id in ipairs(ids) do
    if #redis.call('XPENDING', STREAM, GROUP, id, id, 1) == 0 then return false end
  end
  for _, id in ipairs(ids) do acknowledge(id) end
  return true
end

local function groupInfo()
  if redis.call('EXISTS', STREAM) == 0 then return nil end
  for _, reply in ipairs(redis.call('XINFO', 'GROUPS', STREAM)) do
    local info = named(reply)
    if info.name == GROUP then return info end
  end
end
