package evacuation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/service"
	"cfn-ecs-capacity/internal/step"
)

// mostNamed is how many blocking services a message names.
const mostNamed = 5

// Cursor is an evacuation's place in the cluster's services.
type Cursor struct {
	// Moving says that a whole survey has found nothing that blocks.
	Moving bool `json:"moving,omitempty"`
	// Page is the token of the current page, and After the last service of it that has been visited.
	Page  string `json:"page,omitempty"`
	After string `json:"after,omitempty"`
	Tally Tally  `json:"tally,omitzero"`
}

// Tally is what a survey has found so far.
type Tally struct {
	Users   int `json:"users,omitempty"`
	Movable int `json:"movable,omitempty"`
	Blocked int `json:"blocked,omitempty"`
	// Foreign says that a blocking service is not of the operation's own stack.
	Foreign  bool     `json:"foreign,omitempty"`
	Example  string   `json:"example,omitempty"`
	Blockers []string `json:"blockers,omitempty"`
}

func (t *Tally) add(state string) {
	if t.Users++; t.Example == "" {
		t.Example = state
	}
}

func (t *Tally) block(description string, foreign bool) {
	t.Users, t.Blocked, t.Foreign = t.Users+1, t.Blocked+1, t.Foreign || foreign
	if len(t.Blockers) < mostNamed {
		t.Blockers = append(t.Blockers, description)
	}
}

func (t *Tally) blockers() string {
	text := strings.Join(t.Blockers, "; ")
	if more := t.Blocked - len(t.Blockers); more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

func count(services int) string {
	if services == 1 {
		return "1 service is"
	}
	return fmt.Sprintf("%d services are", services)
}

// survey visits every service of the cluster, over as many invocations as that takes: ListServices has no filter by
// provider. It returns the tally once the result is Done.
func (e *Evacuation) survey(ctx context.Context, cursor *Cursor, visit func(context.Context, *service.Service) error) (Tally, step.Result, error) {
	more := step.More("looking through the services of the cluster %s", e.List.Cluster)
	for {
		in := &ecs.ListServicesInput{Cluster: &e.List.Cluster, MaxResults: aws.Int32(100)}
		if cursor.Page != "" {
			in.NextToken = &cursor.Page
		}
		page, err := e.API.ECS().ListServices(ctx, in)
		if err != nil {
			return Tally{}, step.Done, err
		}
		if finished, err := e.visitPage(ctx, cursor, page.ServiceArns, visit); err != nil || !finished {
			return Tally{}, more, err
		}
		if cursor.Page, cursor.After = aws.ToString(page.NextToken), ""; cursor.Page == "" {
			tally := cursor.Tally
			cursor.Tally = Tally{}
			return tally, step.Done, nil
		}
		if e.Tired() {
			return Tally{}, more, nil
		}
	}
}

func (e *Evacuation) visitPage(ctx context.Context, cursor *Cursor, arns []string, visit func(context.Context, *service.Service) error) (bool, error) {
	var names []string
	for _, arn := range arns {
		if name := awsapi.Name(arn); name > cursor.After {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for i, batch := range slices.Collect(slices.Chunk(names, 10)) {
		if i > 0 && e.Tired() {
			return false, nil
		}
		services, err := service.Describe(ctx, e.API, e.List.Cluster, batch)
		if err != nil {
			return false, err
		}
		for _, s := range services {
			if err := visit(ctx, s); err != nil {
				return false, err
			}
			cursor.After = s.Name
		}
	}
	return true, nil
}

func ignoreGone(err error) error { return awsapi.Tolerate(err, fault.NotFound) }
