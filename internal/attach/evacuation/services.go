package evacuation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// mostNamed is how many blocking services a message names.
	mostNamed = 5
	// A page of services must fit one invocation, also when each of them takes a write.
	scanPage, movingPage = 50, 16
)

// errPageLost is transient: the scan begins again. ECS does not say how long a page token lasts.
var errPageLost error = fault.New(fault.Throttling, "ECS no longer takes the token of the next page of services")

// Cursor is an evacuation's place in the cluster's services.
type Cursor struct {
	// Moving says that a scan of all services has found nothing that blocks.
	Moving bool `json:"moving,omitempty"`
	// The place and the tally are those of the scan.
	place
	Tally   Tally   `json:"tally,omitzero"`
	Lead    *lead   `json:"lead,omitempty"`
	Sharing sharing `json:"sharing,omitzero"`
	// Quick says that few of the services need calls of their own while they move, so that a scan can take long pages.
	Quick bool `json:"quick,omitempty"`
}

type place struct {
	// Page is the token of the next page, and Passed the number of services before it.
	Page   string `json:"page,omitempty"`
	Passed int    `json:"passed,omitempty"`
}

// Tally is what a scan of the services has found so far.
type Tally struct {
	Users   int `json:"users,omitempty"`
	Movable int `json:"movable,omitempty"`
	Blocked int `json:"blocked,omitempty"`
	// CodeDeploy counts the users that CodeDeploy deploys.
	CodeDeploy int `json:"codeDeploy,omitempty"`
	// Foreign says that a blocking service is not of the operation's own stack.
	Foreign  bool     `json:"foreign,omitempty"`
	Example  string   `json:"example,omitempty"`
	Blockers []string `json:"blockers,omitempty"`
	// young says that a move on the last page has begun a short while ago.
	young bool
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
			if cursor.Tally = before; errors.Is(err, errPageLost) {
				*cursor = Cursor{}
			}
			return Tally{}, step.Done, err
		}
		if cursor.Tally.young && cursor.Lead != nil && cursor.Tally.Blocked == 0 {
			cursor.Tally = before
			return Tally{}, e.underWay(), nil
		}
		if cursor.place = next; next.Page == "" {
			tally := cursor.Tally
			cursor.Tally = Tally{}
			return tally, step.Done, nil
		}
		if e.ShouldYield() {
			return Tally{}, step.More("looking through the services of the cluster %s", e.List.Cluster), nil
		}
	}
}

// visitPage returns the place of the next page, or the zero one after the last.
func (e *Evacuation) visitPage(ctx context.Context, cursor *Cursor, visit visitor) (place, error) {
	in := &ecs.ListServicesInput{Cluster: &e.List.Cluster, MaxResults: aws.Int32(scanPage)}
	if cursor.Moving && !cursor.Quick {
		in.MaxResults = aws.Int32(movingPage)
	}
	if cursor.Page != "" {
		in.NextToken = &cursor.Page
	}
	page, err := e.API.ECS().ListServices(ctx, in)
	if in.NextToken != nil && awsapi.Means(err, fault.InvalidRequest) {
		return place{}, errPageLost
	}
	if err != nil {
		return place{}, err
	}
	services, err := service.Describe(ctx, e.API, e.List.Cluster, page.ServiceArns)
	if err != nil {
		return place{}, err
	}
	e.started = 0
	for _, s := range services {
		if err := visit(ctx, cursor, s); err != nil {
			return place{}, err
		}
	}
	if aws.ToString(page.NextToken) == "" {
		return place{}, nil
	}
	return place{*page.NextToken, cursor.Passed + len(page.ServiceArns)}, nil
}
