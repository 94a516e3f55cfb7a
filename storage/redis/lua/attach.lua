-- Binds an uploaded file to its job, once. The last file starts the job.
local job = load(args.id)
if not job then return false end
if job['file:' .. args.index] == args.name then return job.status end
if job.status ~= 'awaiting_upload' or not job['awaited:' .. args.index] then return false end

redis.call('HSET', key('job', job.id), 'file:' .. args.index, args.name)
redis.call('DEL', key('uploading', job.id, args.index))
redis.call('HDEL', key('job', job.id), 'awaited:' .. args.index)
job['awaited:' .. args.index] = nil
for field in pairs(job) do
  if string.sub(field, 1, 8) == 'awaited:' then return job.status end
end
redis.call('ZREM', key('uploads'), job.id)
enqueue(job)
return job.status
