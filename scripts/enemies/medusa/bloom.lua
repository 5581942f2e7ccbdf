-- A pattern in BulletML, with a look for each of its labelled bullets.

local card, bullets = require "card", game.bullets

local bloom = bullets.load("scripts/bullets/bloom.xml", {
    facing = 180,
    labels = {
        bud = { sprite = "star", colour = "#ffe66d", radius = 6 },
        petal = { sprite = "petal", colour = "#ff6ad5", radius = 3.5 },
        leaf = { sprite = "rice", colour = "#4fe0a8", radius = 3 },
    },
})

card("bloom", { x = 480, y = 300 }, function()
    bullets.fire(bloom, { link = true })
end)
