package evacuation

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// mostNamed is how many blocking services a message names.
	mostNamed = 5
	// A page of services must fit one invocation, also when each of them takes a write.
	scanPage, movingPage = 50, 20
)

// Cursor is an evacuation's place in the cluster's services.
type Cursor struct {
	// Moving says that a scan of all services has found nothing that blocks.
	Moving bool `json:"moving,omitempty"`
	// Page is the token of the next page.
	Page  string `json:"page,omitempty"`
	Tally Tally  `json:"tally,omitzero"`
}

// Tally is what a scan of the services has found so far.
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

// visitor adds a service to the cursor's tally.
type visitor func(context.Context, *Cursor, *service.Service) error

// scanServices visits every service of the cluster, over as many invocations as that takes: ListServices has no filter by
// provider. It returns the tally once the result is Done.
func (e *Evacuation) scanServices(ctx context.Context, cursor *Cursor, visit visitor) (Tally, step.Result, error) {
	for {
		// A page that is read again may hold other services, so it counts whole or not at all.
		before := cursor.Tally
		next, err := e.visitPage(ctx, cursor, visit)
		if err != nil {
			cursor.Tally = before
			return Tally{}, step.Done, err
		}
		if cursor.Page = next; next == "" {
			tally := cursor.Tally
			cursor.Tally = Tally{}
			return tally, step.Done, nil
		}
		if e.ShouldYield() {
			return Tally{}, step.More("looking through the services of the cluster %s", e.List.Cluster), nil
		}
	}
}

// visitPage returns the token of the next page.
func (e *Evacuation) visitPage(ctx context.Context, cursor *Cursor, visit visitor) (string, error) {
	in := &ecs.ListServicesInput{Cluster: &e.List.Cluster, MaxResults: aws.Int32(scanPage)}
	if cursor.Moving {
		in.MaxResults = aws.Int32(movingPage)
	}
	if cursor.Page != "" {
		in.NextToken = &cursor.Page
	}
	page, err := e.API.ECS().ListServices(ctx, in)
	if err != nil {
		return "", err
	}
	services, err := service.Describe(ctx, e.API, e.List.Cluster, page.ServiceArns)
	if err != nil {
		return "", err
	}
	for _, s := range services {
		if err := visit(ctx, cursor, s); err != nil {
			return "", err
		}
	}
	return aws.ToString(page.NextToken), nil
}
