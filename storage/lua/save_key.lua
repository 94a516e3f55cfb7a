-- Replaces a key's record, unless the key is revoked: all keys, the organisation's keys; id, record.
local digest = redis.call('HGET', KEYS[2], ARGV[1])
if not cjson.decode(redis.call('HGET', KEYS[1], digest)).revoked then
  redis.call('HSET', KEYS[1], digest, ARGV[2])
end
