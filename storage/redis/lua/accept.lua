-- The records, the credits, the queue entries and the wake-up, all or none.
-- A batch comes with its `documents`, of which one that has an error fails at once.
local job, calls = args.job, math.max(#args.documents, 1)
if redis.call('EXISTS', key('job', job.id)) == 1 then return {'accepted', job.id} end
local earlier = job.idempotency and redis.call('GET', key('idempotency', job.idempotency))
if earlier then return {'accepted', earlier} end
if redis.call('SCARD', key('unfinished', job.org, job.owner)) + calls > args.max_unfinished then
  return {'denied', 'unfinished'}
end
local verdict = charge(job, calls)
if verdict ~= 'paid' and verdict ~= 'free' then return {'denied', verdict} end

for _, one in ipairs({job, unpack(args.documents)}) do
  if verdict == 'paid' and not one.documents then one.paid = 'true' end
  enter(one)
end
for _, document in ipairs(args.documents) do
  if document.error_code then finish(document, 'failed', 'failed', {}, true) end
end
return {'accepted', job.id}
