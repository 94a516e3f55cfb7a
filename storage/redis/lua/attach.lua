-- Binds an uploaded file to its job, once. The last file starts the job.
local job = load(args.id)
if not job then return false end
local input, awaited = 'inputs:' .. args.input, 'awaited:' .. args.input
if job[input] == args.blob then return job.status end
if job.status ~= 'awaiting_upload' or not job[awaited .. ':token'] then return false end

redis.call('HSET', key('job', job.id), input, args.blob)
redis.call('DEL', key('uploading', job.id, args.input))
redis.call('HDEL', key('job', job.id), awaited .. ':filename', awaited .. ':token')
job[awaited .. ':filename'], job[awaited .. ':token'] = nil, nil
if awaits_a_file(job) then return job.status end
redis.call('ZREM', key('uploads'), job.id)
if job.documents then advance(job) else enqueue(job) end
tell_batch(job, true, false)
return job.status
