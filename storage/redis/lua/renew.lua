-- Extends a worker's hold on a job, and notes how far the job is.
local job = load(args.id)
if not held(job) then return false end
lease(job, args.lease)
if tonumber(args.values.progress or 0) < tonumber(job.progress or 0) then args.values.progress = nil end
write(record(job.id), args.values)
return true
