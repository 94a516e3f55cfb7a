-- Adds to the day's usage, and to a job's own record if there is one. The receipt makes it safe to send twice.
if not redis.call('SET', key('receipt', args.receipt), 1, 'NX', 'EX', 60) then return end
local record = args.job and key('job', args.job)
for metric, amount in pairs(args.amounts) do
  count(args.who, metric, amount)
  if record and redis.call('EXISTS', record) == 1 then redis.call('HINCRBY', record, metric, amount) end
end
