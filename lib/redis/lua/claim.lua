-- Lets a sender take over from an earlier run under the same id. Its batch numbers start far ahead, so
-- that whatever the earlier run still sends is ignored.
--
-- KEYS: list, stream, state, the sender's mark
-- ARGV: list length (0 for a sender that uses the stream alone)
-- Replies with the number for the first batch, and the note of the last batch accepted.

local LEAD = 1000000

checkKeys()
if ARGV[1] ~= '0' then expect(LIST, 'list') end
local accepted, note = readMark()
writeMark(accepted + LEAD, note)
return { accepted + LEAD + 1, note }
