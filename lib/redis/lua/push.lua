-- Accepts one batch from a sender, at most once and in order.
--
-- KEYS: list, stream, state, the sender's mark
-- ARGV: batch number, the sender's oldest unconfirmed batch number, list length (0 sends to the stream
--       alone), line count, lines, a note to keep with the mark, where the lines for the list start
-- Replies with the number of the last batch accepted from this sender.

local number, oldest, maxLength, size = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local lines, note, newestAt = ARGV[5], ARGV[6], tonumber(ARGV[7])

-- A larger batch is cheaper to hand to the stream at once than to copy from the list later.
local DIRECT_BYTES = 64 * 1024

local function pushNewest()
  local entries, count, start = {}, math.min(size, maxLength), newestAt + 1
  for i = 1, count do
    local stop = string.find(lines, '\n', start, true) or #lines + 1
    entries[i] = string.sub(lines, start, stop - 1)
    start = stop + 1
  end
  for first = 1, count, 1000 do
    redis.call('LPUSH', LIST, unpack(entries, first, math.min(first + 999, count)))
  end
  redis.call('LTRIM', LIST, 0, maxLength - 1)
end

-- How many entries are unread, without a search: known when only agents have pushed since a timed anchor.
local function unreadOfAgents()
  local anchor, pushed, twins = unpack(redis.call('HMGET', STATE, 'anchor', 'pushed', 'twins'))
  local isTimed = twins == '0' and anchor and string.find(anchor, '^{"time":"[^"]*Z","level":"%l+","host":')
  return isTimed and redis.call('LINDEX', LIST, pushed) == anchor and tonumber(pushed)
end

local function canWaitInList()
  if #lines >= DIRECT_BYTES then return false end
  local unread = unreadOfAgents()
  if not unread then
    local cursor = readCursor(maxLength)
    unread = cursor.lost and maxLength or cursor.unread
  end
  return unread + size + NEIGHBOURS < maxLength
end

local function pushToList()
  if canWaitInList() then
    pushNewest()
    redis.call('HINCRBY', STATE, 'pushed', size)
    return
  end
  -- Do the admin app's copying for it, so that the trim drops nothing that is unread.
  local cursor = readCursor(maxLength)
  repeat cursor = copyUnread(cursor) until cursor.unread == 0
  removeMark(cursor)
  appendBatch(lines, size, 'events')
  pushNewest()
  anchorAt(0)
end

checkKeys()
if maxLength > 0 then expect(LIST, 'list') end
local accepted = readMark()
if number <= accepted then return accepted end
if number > math.max(accepted + 1, oldest) then return redis.error_reply('REDTAIL An earlier batch is missing.') end

if maxLength > 0 then pushToList() else appendBatch(lines, size, 'events') end
writeMark(number, note)
return number
