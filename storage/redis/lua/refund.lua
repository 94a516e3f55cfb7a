-- Gives back the credit of a call that is no job. The receipt makes it safe to send twice.
if redis.call('SET', key('receipt', args.receipt), 1, 'NX', 'EX', 60) then refund(args.who, args.paid) end
