-- Records that some sources' agent is alive, by Redis's clock, and forgets sources silent for a day.
--
-- KEYS: agents
-- ARGV: one name for each source

local DAY_SECONDS = 24 * 3600
local now = tonumber(redis.call('TIME')[1])

for _, source in ipairs(ARGV) do redis.call('ZADD', KEYS[1], now, source) end
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - DAY_SECONDS)
redis.call('EXPIRE', KEYS[1], DAY_SECONDS)
