-- The ids of all jobs that are queued or running.
local ids = redis.call('ZRANGE', LEASES, 0, -1)
for _, org in ipairs(redis.call('LRANGE', WAITING, 0, -1)) do
  for _, owner in ipairs(redis.call('LRANGE', key('waiting', org), 0, -1)) do
    for _, id in ipairs(redis.call('LRANGE', key('waiting', org, owner), 0, -1)) do ids[#ids + 1] = id end
  end
end
return ids
