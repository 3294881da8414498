// Package webhooks defaults and validates what the CRDs' own rules cannot.
package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/feature"
)

// Setup adds every webhook to a manager.
func Setup(manager ctrl.Manager, gates feature.Gates) error {
	controlPlane, controlPlaneTemplate := controlPlaneHooks(gates)
	return errors.Join(
		controlPlane.register(manager), controlPlaneTemplate.register(manager), managedPoolHook(gates).register(manager), fargateHook(gates).register(manager),
		machinePoolHook(gates).register(manager), machinePoolTemplateHook.register(manager), managedPoolTemplateHook(gates).register(manager),
		clusterHook.register(manager), clusterTemplateHook.register(manager),
		machineHook.register(manager), machineTemplateHook.register(manager),
		controllerIdentityHook.register(manager), roleIdentityHook.register(manager), staticIdentityHook.register(manager),
	)
}

var specPath = field.NewPath("spec")

// hook holds the rules of one kind, whose spec is of type S.
type hook[T client.Object, S any] struct {
	kind string
	// group is empty for the infrastructure group.
	group string
	// off lists the gates that the kind needs, and that are off.
	off  []feature.Gate
	new  func() T
	spec func(T) S
	// fill sets defaults, and restore brings back what an update has dropped. Either may be nil.
	fill    func(T)
	restore func(old, next T)
	// check is given nil for old on creation.
	check func(ctx context.Context, old *T, next T) field.ErrorList
}

func gatesOff(gates feature.Gates, needed ...feature.Gate) []feature.Gate {
	return slices.DeleteFunc(needed, func(gate feature.Gate) bool { return gates[gate] })
}

func (h hook[T, S]) register(manager ctrl.Manager) error {
	builder := ctrl.NewWebhookManagedBy(manager, h.new()).WithValidator(h)
	if h.fill != nil {
		builder = builder.WithDefaulter(h)
	}
	return builder.Complete()
}

// Default implements admission.Defaulter.
func (h hook[T, S]) Default(ctx context.Context, object T) error {
	if request, err := admission.RequestFromContext(ctx); err == nil && h.restore != nil && len(request.OldObject.Raw) > 0 {
		old := h.new()
		if err := json.Unmarshal(request.OldObject.Raw, old); err != nil {
			return err
		}
		restoreJournal(old, object)
		h.restore(old, object)
	}
	h.fill(object)
	return nil
}

// ValidateCreate implements admission.Validator.
func (h hook[T, S]) ValidateCreate(ctx context.Context, object T) (admission.Warnings, error) {
	if len(h.off) > 0 {
		return nil, h.refuse(object, field.ErrorList{field.Forbidden(specPath, fmt.Sprintf("nothing would act on it. Turn on the feature gates %v", h.off))})
	}
	return nil, h.refuse(object, h.check(ctx, nil, object))
}

// ValidateUpdate implements admission.Validator. An object that a stricter release would not have
// admitted can still be labelled, paused and deleted.
func (h hook[T, S]) ValidateUpdate(ctx context.Context, old, object T) (admission.Warnings, error) {
	if h.fill != nil {
		h.fill(old)
	}
	if equality.Semantic.DeepEqual(h.spec(old), h.spec(object)) {
		return nil, nil
	}
	return nil, h.refuse(object, h.check(ctx, &old, object))
}

// ValidateDelete implements admission.Validator.
func (hook[T, S]) ValidateDelete(context.Context, T) (admission.Warnings, error) { return nil, nil }

func (h hook[T, S]) refuse(object T, problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: cmp.Or(h.group, infrav1.GroupVersion.Group), Kind: h.kind}, object.GetName(), problems)
}

// restoreJournal keeps the journal through `kubectl replace`. One that cannot be read may be removed.
func restoreJournal(old, next client.Object) {
	text, annotations := old.GetAnnotations()[infrav1.JournalAnnotation], next.GetAnnotations()
	if _, err := intent.Decode(text, client.ObjectKeyFromObject(old).String()); err != nil || text == "" || annotations[infrav1.JournalAnnotation] != "" {
		return
	}
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[infrav1.JournalAnnotation] = text
	next.SetAnnotations(annotations)
}
