-- All that a door must know of a key, in one round trip: the key, its organisation and one pipeline.
local found = redis.call('HGET', 'apostil:keys', ARGV[1])
if not found then return false end
local org = cjson.decode(found).org
return {found, redis.call('HGETALL', 'apostil:org:' .. org), redis.call('HGET', 'apostil:pipelines:' .. org, ARGV[2])}
