-- Bounds the stream by bytes. Measuring it takes time, so that happens once per 1/32 of the limit
-- written, and each trim leaves room for that much.

local DEFAULT_MAX_BYTES = 128 * 1024 * 1024
local CHECKS_PER_LIMIT = 32

local function streamLimit()
  local limit = tonumber(redis.call('HGET', STATE, 'maxBytes')) or DEFAULT_MAX_BYTES
  -- An ACL may refuse INFO. The limit that the admin app last worked out then stands.
  local info = redis.pcall('INFO', 'memory')
  if type(info) ~= 'string' then return tonumber(redis.call('HGET', STATE, 'limit')) or limit end
  local maxmemory = tonumber(string.match(info, '\nmaxmemory:(%d+)')) or 0
  return maxmemory > 0 and math.min(limit, math.floor(maxmemory / 4)) or limit
end

-- Never removes the newest entry.
local function removeOldest(bytes)
  local from, page = '-', 2
  while bytes > 0 do
    local entries = redis.call('XRANGE', STREAM, from, '+', 'COUNT', page)
    if #entries == 0 then return end
    local pageBytes = 0
    for i, entry in ipairs(entries) do
      from = entry[1]
      if i == #entries or pageBytes >= bytes then break end
      for _, text in ipairs(entry[2]) do pageBytes = pageBytes + #text + 8 end
    end
    bytes = #entries < page and 0 or bytes - pageBytes
    page = pageBytes < 65536 and math.min(page * 2, 1024) or 2
  end
  redis.call('XTRIM', STREAM, 'MINID', from)
end

local function usedBytes()
  return redis.call('MEMORY', 'USAGE', STREAM, 'SAMPLES', 0) or 0
end

-- Each check notes the newest id and the bytes that came since the check before, as `ID:BYTES `. Such a
-- stretch can later be removed whole, where `removeOldest` has to read it.
local function trimStream(limit)
  local stretches, usedBefore, last = unpack(redis.call('HMGET', STATE, 'stretches', 'used', 'last'))
  local used, step = usedBytes(), limit / CHECKS_PER_LIMIT
  local grown = used - (tonumber(usedBefore) or 0)
  if grown <= 0 or not stretches then stretches, grown = '', used end
  stretches = stretches .. (last or '0-0') .. ':' .. integer(grown) .. ' '

  while used > limit - step do
    local id, bytes, later = string.match(stretches, '^(%S+):(%d+) (.*)$')
    if later == '' or used - bytes < limit - 3 * step then
      removeOldest(used - (limit - step))
      local left = usedBytes()
      used, stretches = left, id .. ':' .. integer(math.max(bytes - (used - left), 0)) .. ' ' .. later
      break
    end
    redis.call('XTRIM', STREAM, 'MINID', id)
    used, stretches = usedBytes(), later
  end
  redis.call('HSET', STATE, 'limit', integer(limit), 'grown', 0, 'used', integer(used), 'stretches', stretches)
end

local function noteGrowth(bytes)
  local grown = redis.call('HINCRBY', STATE, 'grown', bytes)
  local limit = tonumber(redis.call('HGET', STATE, 'limit')) or 0
  if grown >= limit / CHECKS_PER_LIMIT then trimStream(streamLimit()) end
end
