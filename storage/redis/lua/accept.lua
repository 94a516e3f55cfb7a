-- The record, the credit, the queue entry and the wake-up, all or none.
local job = args.job
if redis.call('EXISTS', key('job', job.id)) == 1 then return {'accepted', job.id} end
local earlier = job.idempotency and redis.call('GET', key('idempotency', job.idempotency))
if earlier then return {'accepted', earlier} end
if redis.call('SCARD', key('unfinished', job.org, job.owner)) >= args.max_unfinished then
  return {'denied', 'unfinished'}
end
local verdict = charge(job)
if verdict ~= 'paid' and verdict ~= 'free' then return {'denied', verdict} end

if verdict == 'paid' then job.paid = 'true' end
enter(job)
return {'accepted', job.id}
