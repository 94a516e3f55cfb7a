-- The ids of all jobs that are queued or running.
local ids = redis.call('ZRANGE', LEASES, 0, -1)

local function add(line, levels_below)
  for _, name in ipairs(redis.call('LRANGE', line, 0, -1)) do
    if levels_below == 0 then ids[#ids + 1] = name else add(line .. ':' .. name, levels_below - 1) end
  end
end

add(WAITING, 3)
return ids
