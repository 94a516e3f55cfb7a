-- What a backup holds, as of one instant: the id of each job but a batch's documents, and every other record that is not left out.
local READ = {
  string = {'GET'}, hash = {'HGETALL'}, set = {'SMEMBERS'}, list = {'LRANGE', 0, -1},
  zset = {'ZRANGE', 0, -1, 'WITHSCORES'},
}
local ids, records = {}, {}
for _, name in ipairs(redis.call('KEYS', key('*'))) do
  local family, rest = string.match(name, '^apostil:([^:]*):?(.*)')
  if family == 'job' then
    if redis.call('HEXISTS', name, 'parent') == 0 then ids[#ids + 1] = rest end
  elseif not args.left_out[family] then
    local kind = redis.call('TYPE', name).ok
    local values = redis.call(READ[kind][1], name, unpack(READ[kind], 2))
    records[#records + 1] = {name, kind, kind == 'string' and {values} or values, redis.call('PTTL', name)}
  end
end
return {ids, records}
