package resource

import (
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/step"
)

// Plans returns a type's plans for a model, by verb, as the engine would run them.
func Plans(t Type, props map[string]any, adopted bool) (map[string]step.Plan, error) {
	s := &Session{Run: &step.Run{}, item: &ledger.Item[Record]{Value: Record{Adopted: adopted}}}
	handler, err := t.handler(s, props, nil)
	if err != nil {
		return nil, err
	}
	plans := map[string]step.Plan{"UNDO": handler.Undo()}
	for _, s.Action = range []Action{Create, Update, Delete} {
		plans[string(s.Action)] = s.plan(handler, nil)
	}
	return plans, nil
}
