-- The record, the credit, the queue entry and the wake-up, all or none.
local job = args.job
if redis.call('EXISTS', key('job', job.id)) == 1 then return {'accepted', job.id} end
local earlier = job.idempotency and redis.call('GET', key('idempotency', job.idempotency))
if earlier then return {'accepted', earlier} end
local unfinished = key('unfinished', job.org, job.owner)
if redis.call('SCARD', unfinished) >= args.most_unfinished then return {'denied', 'unfinished'} end
local exhausted = charge(job)
if exhausted then return {'denied', exhausted} end

write(key('job', job.id), job)
redis.call('SADD', unfinished, job.id)
if job.idempotency then redis.call('SET', key('idempotency', job.idempotency), job.id) end
redis.call('ZADD', key('jobs', job.org), job.created, job.id)
redis.call('ZADD', key('jobs', job.org, 'pipeline', job.pipeline), job.created, job.id)
redis.call('ZADD', key('jobs', job.org, 'owner', job.owner), job.created, job.id)
if job.status == 'awaiting_upload' then
  move(job, job.status, job.stage)
  redis.call('ZADD', key('uploads'), job.upload_by, job.id)
else
  enqueue(job)
end
return {'accepted', job.id}
