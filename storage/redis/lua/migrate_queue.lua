-- Version 1 kept all queued and running jobs in one sorted set. They move to their owners' lines, in order.
for _, id in ipairs(redis.call('ZRANGE', key('queue'), 0, -1)) do
  local job = load(id)
  if job then enqueue(job) end
  redis.call('DEL', 'arq:in-progress:' .. id)
end
redis.call('DEL', key('queue'), key('turns'))
