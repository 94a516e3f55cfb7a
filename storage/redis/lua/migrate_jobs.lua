-- Replaces the records of jobs, unless the migration has passed to another process.
if redis.call('GET', args.lock) ~= args.token then return false end
for _, job in ipairs(args.jobs) do
  redis.call('DEL', key('job', job.id))
  write(key('job', job.id), job)
end
return true
