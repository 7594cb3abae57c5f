package fleet

import "time"

// Sizing is an update's plan for a group's size. It stays in the memo until an update succeeds, so that a rollback
// knows what size to go back to.
type Sizing struct {
	// Before is the desired capacity that the update found, and Target the one that it aims at.
	Before int32 `json:"before"`
	Target int32 `json:"target"`
	// Excess is how many hosts had work beyond the desired capacity, kept by their protection. A roll replaces them too.
	Excess int32 `json:"excess,omitempty"`
	// Managed says that ECS scales the group, and so has the last word on its desired capacity.
	Managed bool `json:"managed,omitempty"`
	// Moved says that hosts have been added or removed, by this update or by one that it has taken over from.
	Moved bool `json:"moved,omitempty"`
	// Raised is when this update first asked for more hosts.
	Raised time.Time `json:"raised,omitzero"`
	// Tasks is how many the hosts had, daemons apart, when a roll under managed scaling began.
	Tasks int `json:"tasks,omitempty"`
	// ManualRevert says that the update goes back to the earlier template at a person's request, and is no rollback.
	ManualRevert bool `json:"setBack,omitempty"`
}

// Hosts is how many hosts the update means to leave.
func (s *Sizing) Hosts() int32 { return s.Target + s.Excess }

// Sizes is what an update's Sizing follows from.
type Sizes struct {
	// Desired is the group's desired capacity, and Min and Max are its bounds after the update.
	Desired, Min, Max int32
	// Asked is DesiredCapacity if the template has changed it. Lowered says that it has lowered MaxSize.
	Asked   *int32
	Lowered bool
	Managed bool
	// Reverting says that the update goes back to the earlier template, and Rollback that its stack is rolling back.
	Reverting, Rollback bool
	// Earlier is the plan of an update that has not succeeded, and Held says that its bounds are still in force.
	Earlier *Sizing
	Held    bool
	// Found is the desired capacity that the last update found, if it succeeded and left another.
	Found *int32
}

// Plan returns the sizing. weigh says that Excess is still to be counted, if the group keeps hosts above its size.
func (s Sizes) Plan() (plan *Sizing, countExcess bool) {
	plan = &Sizing{Before: s.Desired, Managed: s.Managed, ManualRevert: s.Reverting && !s.Rollback}
	inherits := s.Earlier != nil && s.Earlier.Moved && (s.Reverting || s.Held)
	if inherits {
		plan.Before, plan.Moved, plan.Tasks = s.Earlier.Before, true, s.Earlier.Tasks
		if s.Managed && !s.Held && !s.Rollback {
			plan.Before = max(plan.Before, s.Desired)
		}
	}
	plan.Target = plan.Before
	switch {
	case inherits && s.Reverting:
	case s.Rollback && s.Found != nil:
		plan.Target, plan.Moved = *s.Found, true
	case s.Asked != nil && (!s.Managed || *s.Asked > plan.Before):
		plan.Target = *s.Asked
	}
	plan.Target = min(max(plan.Target, s.Min), s.Max)
	if plan.Target != plan.Before || s.Asked != nil && !inherits || s.Lowered {
		return plan, false
	}
	if inherits {
		plan.Excess = s.Earlier.Excess
	}
	return plan, !inherits
}

// Needed returns how many hosts to keep under managed scaling, where the plan has size: load may have risen since.
// Going forward that is all with work. Going back, the same tasks are spread over more hosts, and keeping all of those
// would grow the group for good, so the size grows only as the number of tasks has.
func (s *Sizing) Needed(size, busy int32, tasks int, back bool) int32 {
	switch {
	case !back:
		return max(size, busy)
	case s.Tasks == 0:
		return size
	}
	return max(size, min(busy, int32(int(size)*tasks/s.Tasks)))
}
