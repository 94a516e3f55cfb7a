-- Creates an organisation together with its first pipelines: name, name as JSON, {id: definition}.
if redis.call('SADD', 'apostil:orgs', ARGV[1]) == 0 then return false end
redis.call('HSET', 'apostil:org:' .. ARGV[1], 'name', ARGV[2])
for id, definition in pairs(cjson.decode(ARGV[3])) do
  redis.call('HSET', 'apostil:pipelines:' .. ARGV[1], id, definition)
end
return true
