-- Copies the list's unread entries to the stream, without consuming them.
--
-- The cursor is the text of the newest copied entry, the anchor, found again as the oldest entry with
-- that text. Digests of its older neighbours tell it from a later entry that happens to be the same.
-- When an older entry is identical, the anchor is made unique with a mark of trailing whitespace,
-- which the next pass takes off.

local NEIGHBOURS = 4
local MARK_LENGTH = 32
local COPY_ENTRIES = 1000
local COPY_BYTES = 1024 * 1024
-- Opens a raw line that is written as a JSON string because its entry has a line break in it.
local QUOTED = '\30'

local function neighboursOf(index)
  local digests = ''
  for _, entry in ipairs(redis.call('LRANGE', LIST, index + 1, index + NEIGHBOURS)) do
    digests = digests .. string.sub(redis.sha1hex(entry), 1, 8)
  end
  return digests
end

-- `unread` entries are newer than the anchor. `lost` means that an unknown number were trimmed unread.
-- `pushed` counts the entries that agents added since the last copy.
local function readCursor(maxLength)
  local saved = redis.call('HMGET', STATE, 'anchor', 'neighbours', 'pushed')
  local anchor, neighbours = saved[1], saved[2]
  local length = redis.call('LLEN', LIST)
  local cursor = { unread = length, pushed = tonumber(saved[3]) or 0, anchor = anchor }
  if not anchor then return cursor end

  local index = redis.call('LPOS', LIST, anchor, 'RANK', -1)
  if index and neighbours == 'marked' then
    cursor.unread, cursor.marked = index, true
    return cursor
  end
  local found = index and neighboursOf(index)
  if not found or found ~= string.sub(neighbours, 1, #found) then
    cursor.lost = length > 0
    return cursor
  end
  cursor.unread = index
  -- At the very end of a trimmed list, an entry that repeats may be a repeat itself.
  local atTrimmedEnd = #found < #neighbours or (#found < NEIGHBOURS * 8 and length == maxLength)
  cursor.lost = atTrimmedEnd and index ~= cursor.pushed and redis.call('LPOS', LIST, anchor) ~= index
  return cursor
end

local function removeMark(cursor)
  if cursor.marked then redis.call('LSET', LIST, cursor.unread, string.sub(cursor.anchor, 1, -MARK_LENGTH - 1)) end
  cursor.marked = false
end

local function anchorAt(index)
  local cursor = { unread = index, pushed = 0, anchor = redis.call('LINDEX', LIST, index) }
  cursor.marked = redis.call('LPOS', LIST, cursor.anchor, 'RANK', -1) ~= index
  if cursor.marked then
    local random = string.sub(redis.sha1hex(clock()), 1, MARK_LENGTH)
    cursor.anchor = cursor.anchor .. string.gsub(string.gsub(random, '[0-7]', ' '), '%x', '\t')
    redis.call('LSET', LIST, index, cursor.anchor)
  end
  redis.call('HSET', STATE, 'anchor', cursor.anchor, 'pushed', 0,
    'neighbours', cursor.marked and 'marked' or neighboursOf(index))
  return cursor
end

local function appendEntries(newestFirst, kind)
  local lines, size, bytes = {}, 0, 0
  for i = #newestFirst, 1, -1 do
    local entry = newestFirst[i]
    if kind == 'raw' and (string.find(entry, '\n', 1, true) or string.byte(entry) == 30) then
      entry = QUOTED .. cjson.encode(entry)
    end
    size, bytes = size + 1, bytes + #entry
    lines[size] = entry
    if bytes >= COPY_BYTES or i == 1 then
      appendBatch(table.concat(lines, '\n'), size, kind)
      lines, size, bytes = {}, 0, 0
    end
  end
end

-- Copies the oldest unread entries, and returns the cursor that follows them.
local function copyUnread(cursor)
  if cursor.lost or cursor.unread < cursor.pushed then
    appendBatch('{"gap":{"count":null,"reason":"list trimmed before it was read"}}', 1, 'events')
  end
  if cursor.unread == 0 then
    -- A list that someone emptied starts afresh.
    if redis.call('EXISTS', LIST) == 0 then redis.call('HDEL', STATE, 'anchor', 'neighbours') end
    if cursor.pushed > 0 then redis.call('HSET', STATE, 'pushed', 0) end
    cursor.pushed = 0
    return cursor
  end
  local newest = math.max(cursor.unread - COPY_ENTRIES, 0)
  local onlyAgents = cursor.unread == cursor.pushed and not cursor.lost and cursor.anchor
  appendEntries(redis.call('LRANGE', LIST, newest, cursor.unread - 1), onlyAgents and 'events' or 'raw')
  removeMark(cursor)
  return anchorAt(newest)
end
