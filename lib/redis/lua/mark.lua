-- A sender's mark: the number of the last batch accepted from it, and the note that came with that batch.

local SENDER = KEYS[4]
local MARK_SECONDS = 7 * 24 * 3600

local function readMark()
  local number, note = string.match(redis.call('GET', SENDER) or '0 ', '^(%d+) (.*)$')
  return tonumber(number), note
end

local function writeMark(number, note)
  redis.call('SET', SENDER, integer(number) .. ' ' .. note, 'EX', MARK_SECONDS)
end
