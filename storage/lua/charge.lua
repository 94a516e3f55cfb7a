-- Charges a call that is no job. The receipt makes it safe to send twice.
local receipt = key('receipt', args.receipt)
if redis.call('EXISTS', receipt) == 1 then return false end
local exhausted = charge(args.who)
if exhausted then return exhausted end
redis.call('SET', receipt, 1, 'EX', 60)
return false
