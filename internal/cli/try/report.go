package try

import (
	"time"

	"cfn-ecs-capacity/internal/sim/rehearsal"
)

// report is the document that try --json prints. Its names are public.
type report struct {
	OK         bool              `json:"ok"`
	Operations []operationReport `json:"operations"`
	Notes      []string          `json:"notes"`
}

type operationReport struct {
	Action   string          `json:"action"`
	Stack    string          `json:"stack"`
	Status   string          `json:"status"`
	Seconds  int             `json:"seconds"`
	Reason   string          `json:"reason"`
	Hosts    hostsReport     `json:"hosts"`
	Tasks    tasksReport     `json:"tasks"`
	Services []serviceReport `json:"services"`
	Harm     []harmReport    `json:"harm"`
}

type hostsReport struct {
	Now        int `json:"now"`
	Launched   int `json:"launched"`
	Terminated int `json:"terminated"`
	Draining   int `json:"draining"`
}

type tasksReport struct {
	Now    int `json:"now"`
	Moved  int `json:"moved"`
	Killed int `json:"killed"`
}

type serviceReport struct {
	Name    string `json:"name"`
	Desired int    `json:"desired"`
	Running int    `json:"running"`
	Lowest  int    `json:"lowest"`
}

type harmReport struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// newReport makes its lists empty rather than null, as add does.
func newReport() *report { return &report{Operations: []operationReport{}, Notes: []string{}} }

func (r *report) add(action string, o rehearsal.Outcome) {
	op := operationReport{
		Action: action, Stack: o.Stack, Status: string(o.Status), Seconds: int(o.Took.Round(time.Second).Seconds()), Reason: o.Reason,
		Hosts:    hostsReport{Now: o.After.Hosts, Launched: o.Launches, Terminated: o.Terminations, Draining: o.Draining},
		Tasks:    tasksReport{Now: o.After.Tasks, Moved: o.TaskMoves, Killed: o.TasksKilled},
		Services: []serviceReport{}, Harm: []harmReport{},
	}
	for _, s := range o.Services {
		op.Services = append(op.Services, serviceReport{Name: s.Name, Desired: s.Desired, Running: s.Running, Lowest: s.Lowest})
	}
	for _, h := range o.Harms {
		op.Harm = append(op.Harm, harmReport{Kind: string(h.Kind), Subject: h.Subject, Detail: h.Detail})
	}
	r.Operations = append(r.Operations, op)
}
