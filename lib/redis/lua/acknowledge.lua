-- KEYS: list, stream, state, the group's hash
-- ARGV: group, then entry ids

for i = 2, #ARGV do acknowledge(ARGV[i]) end
