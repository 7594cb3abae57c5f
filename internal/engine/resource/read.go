package resource

import (
	"context"
	"reflect"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/ledger"
)

const listPage = 100

// observe returns the resource as Read reports it, or nil. Soon after our own write, an answer that is not the
// expected one may be a stale read, and is asked for again: these callers cannot answer "in progress".
func (s *Session) observe(ctx context.Context, model map[string]any, expected func(map[string]any) bool) (map[string]any, error) {
	defer func() { s.memo = nil }()
	handler, err := s.kind.handler(s, model, nil)
	if err != nil {
		return nil, err
	}
	record := s.Record()
	trustedAt := record.Operation.SeenAt.Add(awsapi.Settle)
	for pause := time.Second; ; pause *= 2 {
		live, err := s.report(ctx, handler, model)
		if err != nil || expected(live) || record.Wrote.IsZero() || !s.Now().Before(trustedAt) || pause > awsapi.Settle {
			return live, err
		}
		if err := s.API.Clock.Sleep(ctx, min(pause, trustedAt.Sub(s.Now()))); err != nil {
			return nil, err
		}
	}
}

func (s *Session) report(ctx context.Context, handler Handler, declared map[string]any) (map[string]any, error) {
	found, err := handler.Read(ctx)
	if err != nil || found == nil {
		return nil, err
	}
	live, err := toProperties(found)
	if err != nil {
		return nil, err
	}
	meaning, err := s.kind.meaning(declared)
	if err != nil {
		return nil, err
	}
	// No type's model needs these two, and AWS does not hold them.
	for _, name := range []string{"AdoptExisting", "OnDelete"} {
		if value, ok := declared[name]; ok {
			meaning[name], live[name] = value, value
		}
	}
	return drift{s.schema}.model(declared, meaning, live), nil
}

func (s *Session) read(ctx context.Context) (Response, error) {
	record, model := s.Record(), identifierOf(s.schema, s.props)
	if record.Owns() {
		model, s.StackTags = record.Model, record.StackTags
	} else if s.hasProperties() {
		model = s.props // An imported resource has no record before its first update.
	}
	live, err := s.observe(ctx, model, func(live map[string]any) bool {
		if !record.Owns() || live == nil {
			return !record.Owns() && live == nil
		}
		for name, value := range model {
			if !reflect.DeepEqual(value, live[name]) {
				return false
			}
		}
		return true
	})
	if err == nil && live == nil {
		err = s.notFound()
	}
	return Response{Status: Success, Model: live}, err
}

// list returns the identifiers of the resources that the ledger knows.
func list(ctx context.Context, api *awsapi.Clients, s *schema.Schema, after string) (Response, error) {
	items, next, err := ledger.Query[Record](ctx, api, ledger.Page{Partition: Partition(s.Name), After: after, Limit: listPage})
	if err != nil {
		return Response{}, err
	}
	models := []map[string]any{}
	for _, item := range items {
		switch {
		case item.Value.Stage == Live:
			models = append(models, identifierOf(s, item.Value.Model))
		case item.Err != nil && item.Expires.IsZero(): // Only the record of something in AWS has no expiry.
			models = append(models, identifierFrom(s, item.Name))
		}
	}
	return Response{Status: Success, Models: models, NextToken: next}, nil
}
