// Package handlers is the catalogue of resource types, and the one entry that the entry points call.
package handlers

import (
	"context"
	"fmt"
	"strings"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/handlers/capacityprovider"
	"cfn-ecs-capacity/handlers/clustercapacityprovider"
	"cfn-ecs-capacity/handlers/serviceautoscaling"
	"cfn-ecs-capacity/handlers/servicecapacityproviderstrategy"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
)

var catalogue = []resource.Type{
	autoscalinggroup.Type,
	capacityprovider.Type,
	clustercapacityprovider.Type,
	serviceautoscaling.Type,
	servicecapacityproviderstrategy.Type,
}

// find returns a type by the last part of its name, whatever the namespace.
func find(typeName string) resource.Type {
	last := typeName[strings.LastIndexByte(typeName, ':')+1:]
	for _, t := range catalogue {
		if t.TypeName() == last {
			return t
		}
	}
	return nil
}

func unknown(typeName string) string {
	return fmt.Sprintf("%.100q is not one of the types %s", typeName, strings.Join(schema.Names(), ", "))
}

func refuse(typeName string) resource.Response {
	return resource.Response{Status: resource.Failed, Code: string(fault.InvalidRequest), Message: unknown(typeName)}
}

// Invoke serves one invocation of a handler. It does not panic.
func Invoke(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
	if t := find(req.Type); t != nil {
		return resource.Invoke(ctx, env, t, req)
	}
	return refuse(req.Type)
}

// Undo continues to put back what an abandoned operation left: see resource.Undo.
func Undo(ctx context.Context, env awsapi.Env, typeName, id string) resource.Response {
	if t := find(typeName); t != nil {
		return resource.Undo(ctx, env, t, id)
	}
	return refuse(typeName)
}

// FinishDelete continues a delete that a stack's cleanup has given up: see resource.FinishDelete.
func FinishDelete(ctx context.Context, env awsapi.Env, typeName, id, stop string) resource.Response {
	if t := find(typeName); t != nil {
		return resource.FinishDelete(ctx, env, t, id, stop)
	}
	return refuse(typeName)
}

// Check returns what is wrong with a resource's properties, without asking AWS.
func Check(typeName string, properties map[string]any) []schema.Problem {
	if t := find(typeName); t != nil {
		return resource.CheckStrict(t, properties)
	}
	return []schema.Problem{{Cause: unknown(typeName)}}
}
