-- Opens every script: names the keys, and checks them before the first write, since a script that
-- fails halfway is not rolled back.

local LIST, STREAM, STATE = KEYS[1], KEYS[2], KEYS[3]
local FORMAT = '1'

local function expect(key, wanted)
  local found = redis.call('TYPE', key).ok
  if found ~= wanted and found ~= 'none' then
    error({ err = 'REDTAIL The Redis key ' .. key .. ' holds a ' .. found .. ', not a ' .. wanted ..
      '. Delete it, or name another key.' })
  end
end

local function checkKeys()
  expect(STREAM, 'stream')
  expect(STATE, 'hash')
  local format = redis.call('HGET', STATE, 'format')
  if format and format ~= FORMAT then
    error({ err = 'REDTAIL The log ' .. LIST .. ' is stored in format ' .. format .. '. Upgrade Redtail.' })
  end
end

-- Lua's own conversion keeps 14 digits.
local function integer(number)
  return string.format('%.0f', number)
end

local function clock()
  local time = redis.call('TIME')
  return time[1] .. string.format('%06d', time[2])
end

-- A reply of alternating names and values, as a table.
local function named(reply)
  local values = {}
  for i = 1, #reply, 2 do values[reply[i]] = reply[i + 1] end
  return values
end
