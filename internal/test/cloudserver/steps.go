package cloudserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// steps make calls in a row. After the first failure they make no more, and keep that failure.
type steps struct {
	ctx context.Context
	api API
	err error
}

func (s *steps) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// do returns the ID of what the call made, if it made something.
func (s *steps) do(command string, params ...string) (id string) {
	if s.err == nil {
		id, s.err = s.api.Make(s.ctx, command, params...)
	}
	return id
}

func (s *steps) find(command, name string, params ...string) (id string) {
	if s.err == nil {
		id, s.err = s.api.Find(s.ctx, command, name, params...)
	}
	return id
}

// ensure returns the ID of the thing of that name, and makes it first if the list lacks it. Both calls get the scope.
func (s *steps) ensure(name, list, create string, scope []string, params ...string) string {
	if s.err != nil {
		return ""
	}
	id, err := s.api.Find(s.ctx, list, name, scope...)
	if errors.Is(err, ErrNotFound) {
		return s.do(create, slices.Concat(scope, []string{"name", name}, params)...)
	}
	s.fail(err)
	return id
}

// await asks each second until something holds.
func (s *steps) await(what string, holds func() bool) {
	err := wait.PollUntilContextTimeout(s.ctx, time.Second, 5*time.Minute, true, func(context.Context) (bool, error) { return holds(), s.err })
	if err != nil {
		s.fail(fmt.Errorf("gave up waiting for %s: %w", what, err))
	}
}

func list[T any](s *steps, command string, params ...string) (rows []T) {
	if s.err == nil {
		rows, s.err = List[T](s.ctx, s.api, command, params...)
	}
	return rows
}

func result[T any](s *steps, command string, params ...string) (object T) {
	if s.err == nil {
		object, s.err = Result[T](s.ctx, s.api, command, params...)
	}
	return object
}

func pairs(params ...string) []string { return params }
