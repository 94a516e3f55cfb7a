-- Frees an upload address for another try, and says in the job's stage why this one failed.
local holder, job = key('uploading', args.id, args.input), load(args.id)
if redis.call('GET', holder) ~= args.sender then return end
redis.call('DEL', holder)
if job and job.status == 'awaiting_upload' then redis.call('HSET', key('job', job.id), 'stage', args.stage) end
