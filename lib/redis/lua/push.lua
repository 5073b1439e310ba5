-- Accepts one batch from a sender, at most once and in order.
--
-- KEYS: list, stream, state, the sender's mark
-- ARGV: batch number, the sender's oldest unconfirmed batch number, list length (0 sends to the stream
--       alone), line count, lines, a note to keep with the mark
-- Replies with the number of the last batch accepted from this sender.

local number, oldest, maxLength, size = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local lines, note = ARGV[5], ARGV[6]

local function pushNewest()
  local entries, count, start = {}, 0, 1
  for i = 1, size do
    local stop = string.find(lines, '\n', start, true) or #lines + 1
    if i > size - maxLength then
      count = count + 1
      entries[count] = string.sub(lines, start, stop - 1)
    end
    start = stop + 1
  end
  for first = 1, count, 1000 do
    redis.call('LPUSH', LIST, unpack(entries, first, math.min(first + 999, count)))
  end
  redis.call('LTRIM', LIST, 0, maxLength - 1)
end

local function pushToList()
  local cursor = readCursor(maxLength)
  if not cursor.lost and cursor.unread + size + NEIGHBOURS < maxLength then
    pushNewest()
    redis.call('HINCRBY', STATE, 'pushed', size)
    return
  end
  -- The trim would drop entries that the admin app has not read, so do its copying for it.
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
