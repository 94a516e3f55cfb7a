-- Starts the documents of a batch whose shared files are all there, and ends the worker's hold on the batch.
local batch = load(args.id)
if not held(batch) then return false end
if redis.call('ZREM', LEASES, batch.id) == 0 then leave_line(batch) end
redis.call('HSET', record(batch.id), 'dispatched', 'true', 'attempt', args.attempt + 1)
local shared = {}
for field, blob in pairs(batch) do
  if string.sub(field, 1, 7) == 'inputs:' then shared[field] = blob end
end
for _, document in ipairs(documents_of(batch)) do
  if not document.ended then
    write(record(document.id), shared)
    enqueue(document)
  end
end
advance(load(batch.id))
return true
