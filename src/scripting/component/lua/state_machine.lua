-- The controller `radiant:state_machine`.

---@alias StateHandler fun(restoring: boolean)
---@alias StateEventHandler fun(args: any, sender: any)

---Create it once, into `_sv`. Only the current state is saved, so declare the states and handlers
---in every `activate`, and then call `start`. A declaration replaces an earlier one of the same
---thing. Handlers cannot wait, but they can `fork`.
---@class StateMachine
---@field _sv { current_state: string? }
local StateMachine = class()

---@private
function StateMachine:initialize()
    self._sv.current_state = nil
    self._states = {}
    self._listeners = {} -- by event, then by sender
end

---Ends its listeners. No handler runs then, or ever after.
function StateMachine:destroy()
    self._is_destroyed = true
    for _, by_sender in pairs(self._listeners) do
        for _, listener in pairs(by_sender) do
            listener:destroy()
        end
    end
    self._listeners = {}
end

-- These two raise at the line that called the public method, so must not be tail-called.

---@param machine StateMachine
---@param name any
---@return table declarations
local function declared(machine, name)
    local state = machine._states[name]
    if not state then
        local names = table.concat(radiant.keys(machine._states), ", ")
        local hint = names == "" and "call `add_states` first" or "the states are " .. names
        error(("unknown state %q; %s"):format(tostring(name), hint), 3)
    end
    return state
end

---@param value any
---@param kind type
---@param name string
local function expect(value, kind, name)
    if type(value) ~= kind then
        error(("`%s` must be a %s, got %s"):format(name, kind, type(value)), 3)
    end
end

---@param machine StateMachine
---@param handler? { run: StateHandler, also_on_restore: boolean? }
---@param restoring boolean
local function run(machine, handler, restoring)
    if handler and not machine._is_destroyed and (handler.also_on_restore or not restoring) then
        handler.run(restoring)
    end
end

---@param machine StateMachine
---@param to string
---@param restoring boolean
local function change(machine, to, restoring)
    local from = machine._sv.current_state
    local old = machine._states[from]
    if old then
        run(machine, old.exit, restoring)
        run(machine, old.transitions[to], restoring)
    end
    if not restoring and not machine._is_destroyed then
        machine._sv.current_state = to
        machine.__saved_variables:mark_changed()
        if machine._log then
            machine._log:debug("%s -> %s", from or "(start)", to)
        end
    end
    run(machine, machine._states[to].enter, restoring)
end

---Makes a change, and then those that its handlers ask for.
---
---A flag for "in transition" would stay set after a budget kill, which skips `pcall` and `__close`.
---So the changes run in a coroutine, which is dead however they end.
---@param machine StateMachine
---@param to string
---@param restoring boolean
local function request(machine, to, restoring)
    local busy = machine._busy
    local status = busy and coroutine.status(busy.runner)
    if status == "running" or status == "normal" then
        table.insert(busy.queue, to)
        return
    end
    local queue = {}
    local runner = coroutine.create(function()
        change(machine, to, restoring)
        while queue[1] do
            change(machine, table.remove(queue, 1), false)
        end
    end)
    machine._is_started, machine._busy = true, { runner = runner, queue = queue }
    local ok, problem = coroutine.resume(runner)
    machine._busy = nil
    if ok and coroutine.status(runner) ~= "dead" then
        ok, problem = false, "a state machine's handler cannot yield; use `fork`"
    end
    if not ok then
        coroutine.close(runner)
        error(problem, 0)
    end
end

---Declares states: a list of names, or a map such as `{ IDLE = "idle" }` or `{ idle = true }`.
---@param states string[]|table<string, any>
---@return self
function StateMachine:add_states(states)
    expect(states, "table", "states")
    for key, value in pairs(states) do
        local name = type(value) == "string" and value or key
        if type(name) ~= "string" then
            error(("the name of a state must be a string, got %s"):format(type(value)), 2)
        end
        self._states[name] = self._states[name] or { transitions = {}, events = {} }
    end
    return self
end

---Chooses the state that `start` enters the first time.
---@param state string
---@return self
function StateMachine:set_start_state(state)
    declared(self, state)
    self._start_state = state
    return self
end

---Calls `handler(false)` once `state` has become the current state.
---@param state string
---@param handler StateHandler
---@param also_on_restore? boolean Also calls `handler(true)` when `start` resumes in this state.
---@return self
function StateMachine:on_state_enter(state, handler, also_on_restore)
    expect(handler, "function", "handler")
    declared(self, state).enter = { run = handler, also_on_restore = also_on_restore }
    return self
end

---Calls `handler(false)` when the machine is about to leave `state`.
---@param state string
---@param handler StateHandler
---@param also_on_restore? boolean Also calls `handler(true)` when `start` resumes in this state, before its enter.
---@return self
function StateMachine:on_state_exit(state, handler, also_on_restore)
    expect(handler, "function", "handler")
    declared(self, state).exit = { run = handler, also_on_restore = also_on_restore }
    return self
end

---Calls `handler()` between the exit from `from` and the entry into `to`.
---@param from string
---@param to string
---@param handler fun()
---@return self
function StateMachine:on_state_transition(from, to, handler)
    expect(handler, "function", "handler")
    declared(self, to)
    declared(self, from).transitions[to] = { run = handler }
    return self
end

---Listens for an event, and passes it to the current state's handler from `on_state_event_triggered`.
---@param event string
---@param sender table|userdata
---@param options? { states: string[]? } The states in which to hear it; by default, all.
---@return self
function StateMachine:trigger_on_event(event, sender, options)
    expect(event, "string", "event")
    if type(sender) ~= "userdata" then
        expect(sender, "table", "sender")
    end
    expect(options or {}, "table", "options")
    local heard_in
    if options and options.states then
        expect(options.states, "table", "options.states")
        heard_in = {}
        for _, name in pairs(options.states) do
            heard_in[declared(self, name)] = true
        end
    end
    if self._is_destroyed then
        return self
    end

    local by_sender = self._listeners[event] or {}
    self._listeners[event] = by_sender
    if by_sender[sender] then
        by_sender[sender]:destroy()
    end
    by_sender[sender] = radiant.events.listen(sender, event, function(args)
        local state = self._is_started and self._states[self._sv.current_state]
        local handler = state and (not heard_in or heard_in[state]) and state.events[event]
        if handler then
            handler(args, sender)
        end
    end)
    return self
end

---Says what `state` does with events that `trigger_on_event` listens for.
---@param state string
---@param handlers table<string, StateEventHandler> By the event's name.
---@return self
function StateMachine:on_state_event_triggered(state, handlers)
    local events = declared(self, state).events
    expect(handlers, "table", "handlers")
    for event, handler in pairs(handlers) do
        expect(handler, "function", ("handlers[%q]"):format(tostring(event)))
        events[event] = handler
    end
    return self
end

---Logs each change of state at the level `debug`, with this entity's id.
---@param entity Entity|EntityHandle
---@return self
function StateMachine:set_log_entity(entity)
    self._log = radiant.log.create_logger("state_machine"):set_entity(entity)
    return self
end

---Enters the start state. A machine that has a state from a save resumes in it instead, and runs
---only that state's handlers that were given `also_on_restore`. One that is running goes on.
---@param is_restore? boolean Resumes in that way even if the machine is running.
---@return self
function StateMachine:start(is_restore)
    local current = self._sv.current_state
    if current == nil then
        if not self._start_state then
            error("the machine has no start state; call `set_start_state` first", 2)
        end
        request(self, self._start_state, false)
    elseif is_restore or not self._is_started then
        declared(self, current)
        request(self, current, true)
    end
    return self
end

---Runs the current state's exit, the transition, and the enter of `state`, even if that is the
---current one. Called from one of those handlers, it waits until the change in progress is over.
---
---A handler's error goes to the caller and drops the changes that were waiting. The machine is then
---in the new state if its enter was reached, and otherwise in the old.
---@param state string
function StateMachine:go_into(state)
    declared(self, state)
    request(self, state, false)
end

---The current state, or nil before `start`.
---@return string?
function StateMachine:get_current_state()
    return self._sv.current_state
end

return StateMachine
