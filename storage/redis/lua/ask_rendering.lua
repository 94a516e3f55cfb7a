-- Returns {'done', blob} for what has been rendered, and {'failed', code, message} for what could not be.
-- Otherwise it sees that the rendering is in the queue.
local wanted = args.rendering
local blob = redis.call('HGET', key('rendered', wanted.job), wanted.target)
if blob then return {'done', blob} end

local earlier = load(wanted.id)
if earlier and earlier.error_code then
  -- All who wait for it hear of the failure now. A later call tries anew.
  local name = record(wanted.id)
  redis.call('PEXPIRE', name, math.min(redis.call('PTTL', name), args.told_for))
  return {'failed', earlier.error_code, earlier.error_message}
end
if earlier then return {earlier.status} end

local unfinished = key('unfinished', wanted.org, wanted.owner)
if redis.call('SCARD', unfinished) >= args.max_unfinished then return {'denied'} end
redis.call('SADD', unfinished, wanted.id)
write(record(wanted.id), wanted)
enqueue(wanted, 'LPUSH') -- its caller is waiting, so it goes before the same owner's jobs
return {'queued'}
