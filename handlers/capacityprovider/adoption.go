package capacityprovider

import (
	"context"

	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Names implements resource.Lister.
func (h *handler) Names(ctx context.Context) ([]string, error) { return provider.Names(ctx, h.API) }

// Adopts implements resource.Adopter.
func (h *handler) Adopts(context.Context) ([]resource.Adopted, error) {
	return []resource.Adopted{{Type: provider.NativeType, ID: h.Model.Name}}, nil
}
