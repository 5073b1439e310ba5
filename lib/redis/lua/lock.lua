-- Takes, renews or releases a lock, unless someone else holds it.
--
-- KEYS: the lock
-- ARGV: the holder's token, milliseconds to hold it for (0 releases)
-- Replies 1 when done, and 0 when it is someone else's.

local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
if ARGV[2] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return 1
