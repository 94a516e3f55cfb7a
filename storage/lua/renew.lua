-- Extends a worker's hold on a job, and notes how far the job is.
local job = load(args.id)
if not held(job) then return false end
redis.call('SET', 'arq:in-progress:' .. job.id, 1, 'PX', args.lease)
if tonumber(args.values.progress or 0) < tonumber(job.progress or 0) then args.values.progress = nil end
write(key('job', job.id), args.values)
return true
