package session

import (
	"context"
	"errors"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"

	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/converge"
)

// callTimeout bounds one call. The journal's settling window must outlast it.
const callTimeout = 30 * time.Second

// ErrWriteWhileObserving is returned for a mutation made where only reads belong.
var ErrWriteWhileObserving = errors.New("a call that changes AWS was made while observing")

// guard runs around every call of a session.
type guard struct {
	limiter *limiter
	// rejected is told when AWS no longer accepts the credentials.
	rejected func()
}

func (g guard) install(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("DroverGuard", g.around), middleware.After)
}

func (g guard) around(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	serviceID, operation := awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx)
	if err := g.admit(ctx, serviceID, operation); err != nil {
		return middleware.InitializeOutput{}, middleware.Metadata{}, &awserr.NotSentError{Err: err}
	}

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, metadata, err := next.HandleInitialize(ctx, in)
	if err != nil {
		switch class := awserr.Classify(err); class {
		case awserr.Throttled:
			g.limiter.drain(time.Now(), serviceID, operation)
		case awserr.Unauthenticated:
			g.rejected()
		default:
		}
	}
	return out, metadata, err
}

func (g guard) admit(ctx context.Context, serviceID, operation string) error {
	if converge.Observing(ctx) && !isRead(operation) {
		return ErrWriteWhileObserving
	}
	return g.limiter.take(time.Now(), serviceID, operation)
}
