local ranges = require "generator.header.ranges"

local function choice_at(merged, size)
  for _, range in ipairs(merged) do
    if not range.limit or size < range.limit then
      return range.choice
    end
  end
end

describe("ranges", function()
  it("part at the measured crossover, or else at the geometric mean", function()
    assert.same(
      { { choice = "a", limit = 1000 }, { choice = "b", limit = 20000 }, { choice = "c" } },
      ranges.merge {
        { size = 100, losses = { a = 1 } },
        { size = 10000, losses = { b = 1 } },
        { size = 1000000, losses = { c = 1 }, crossover = 20000 },
      })
  end)

  it("ignore a crossover that is not between the two sizes", function()
    local points = { { size = 100, losses = { a = 1 } }, { size = 400, losses = { b = 1 } } }
    points[2].crossover = 50
    assert.equal(200, ranges.merge(points)[1].limit)
  end)

  it("join neighbours through the tied choice that loses least", function()
    assert.same({ { choice = "b" } }, ranges.merge {
      { size = 1, losses = { a = 1, b = 1.01, c = 1.02 } },
      { size = 2, losses = { c = 1, b = 1.005 } },
    })
  end)

  it("part where the later choice takes the lead, though the earlier is still good", function()
    assert.same({ { choice = "a", limit = 200 }, { choice = "b" } }, ranges.merge {
      { size = 100, losses = { a = 1 } },
      { size = 400, losses = { a = 1.01, b = 1 } },
      { size = 1600, losses = { b = 1 } },
    })
  end)

  it("give every tuned size a choice that is good there, in the fewest ranges", function()
    math.randomseed(7)
    for _ = 1, 300 do
      local points, size = {}, -1
      for position = 1, math.random(8) do
        size = size + math.random(1 << math.random(0, 58))
        points[position] = { size = size, losses = { ["v" .. math.random(3)] = 1 } }
        points[position].losses["v" .. math.random(3)] = 1.01
      end
      local merged, fewest = ranges.merge(points), { v1 = 1, v2 = 1, v3 = 1 }
      for _, point in ipairs(points) do
        assert.truthy(point.losses[choice_at(merged, point.size)])
        local anew = 1 + math.min(fewest.v1, fewest.v2, fewest.v3)
        for choice, count in pairs(fewest) do
          fewest[choice] = point.losses[choice] and math.min(count, anew) or math.huge
        end
      end
      assert.equal(math.min(fewest.v1, fewest.v2, fewest.v3), #merged)
    end
  end)

  it("overlay with a cut at each limit of either", function()
    assert.same({
      { limit = 10, first = "a", second = "x" },
      { limit = 20, first = "b", second = "x" },
      { first = "c", second = "y" },
    }, ranges.overlay(
      { { choice = "a", limit = 10 }, { choice = "b", limit = 20 }, { choice = "c" } },
      { { choice = "x", limit = 20 }, { choice = "y" } }))
  end)
end)
