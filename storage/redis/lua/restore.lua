-- Puts jobs from a backup in their places, without charging again. One that was running starts over.
for _, job in ipairs(args.jobs) do
  if redis.call('EXISTS', key('job', job.id)) == 0 then enter(job) end
end
