package move

import (
	"context"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	batchPerSecond = 25
	// sendWithin keeps each request close to the time in its mark.
	sendWithin = 2 * time.Second
)

// Batch starts the ECS deployments of several moves with one save of their marks, and several calls at a time.
type Batch struct {
	moves []*Move
}

// Send starts them. A move that it does not come to keeps the mark that it had, and is started by a later Advance.
func (b *Batch) Send(ctx context.Context, run *step.Run) error {
	if len(b.moves) == 0 {
		return nil
	}
	if err := run.API.Expect(ctx, awsapi.ServiceWrites, len(b.moves)); err != nil {
		return err
	}
	marked, earlier, sent := run.Now(), make([]Mark, len(b.moves)), make([]bool, len(b.moves))
	for i, m := range b.moves {
		earlier[i] = m.remark()
	}
	err := run.Save(ctx)
	if err == nil {
		_, err = run.API.WriteMany(ctx, awsapi.Many{
			Count: len(b.moves), PerSecond: batchPerSecond,
			Enough: func() bool { return run.Now().Sub(marked) > sendWithin },
			Write: func(ctx context.Context, api *awsapi.Clients, i int) (err error) {
				m := b.moves[i]
				m.Mark.Deployment, err = m.deployWith(ctx, api)
				sent[i] = err == nil || awsapi.MayHaveLanded(err)
				return awsapi.Tolerate(err, fault.NotFound) // A service that has been deleted needs no move.
			},
		})
	}
	for i, m := range b.moves {
		if !sent[i] {
			*m.Mark = earlier[i]
		}
	}
	return err
}
