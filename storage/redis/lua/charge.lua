-- Charges a call that is no job. The receipt makes it safe to send twice.
local receipt = key('receipt', args.receipt)
local earlier = redis.call('GET', receipt)
if earlier then return earlier end
local verdict = charge(args.who, 1)
if verdict == 'paid' or verdict == 'free' then redis.call('SET', receipt, verdict, 'EX', 60) end
return verdict
