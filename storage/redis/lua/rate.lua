-- Takes a call's weight from a client's bucket and budget, or gives a negative weight back.
-- Returns 0 if done, the milliseconds until the bucket holds enough, or -1 if the budget does not.
local client, receipt = key('rate', args.client), key('receipt', args.receipt)
if redis.call('EXISTS', receipt) == 1 then return 0 end

local clock = redis.call('TIME') -- the servers' own clocks may differ
local now, per_ms = clock[1] * 1000 + math.floor(clock[2] / 1000), args.rate / 60000
local units, at, spent = unpack(redis.call('HMGET', client, 'units', 'at', 'spent'))
units = math.min(args.burst, (units or args.burst) + math.max(now - (at or now), 0) * per_ms)
spent = (spent or 0) + args.weight

if args.weight > 0 then
  if spent > args.budget then
    -- A client that keeps calling is not idle. Noting that once a minute spares the disk.
    if redis.call('TTL', client) < args.idle - 60 then redis.call('EXPIRE', client, args.idle) end
    return -1
  end
  -- A call that weighs more than the burst needs a full bucket, and leaves it in debt.
  local missing = math.min(args.weight, args.burst) - units
  if missing > 0 then return math.ceil(missing / per_ms) end
end

redis.call('HSET', client, 'units', units - args.weight, 'at', now, 'spent', math.max(spent, 0))
redis.call('EXPIRE', client, args.idle)
redis.call('SET', receipt, 1, 'EX', 60)
return 0
