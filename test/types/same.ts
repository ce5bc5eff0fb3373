// The files of this folder are never run. test/package compiles them in a project that has installed the package,
// which is why they use no test framework.

type Same<A, B> = (<X>() => X extends A ? 1 : 2) extends <X>() => X extends B ? 1 : 2 ? true : false;

/** `typeOf(value).is<T>()` compiles only if the type is exactly `T`, which `any` and `never` are not. */
export declare function typeOf<Actual>(value: Actual): {
  is<Expected>(...mismatch: Same<Actual, Expected> extends true ? [] : [actual: Actual, expected: Expected]): void;
};

declare const anything: ReturnType<typeof JSON.parse>;
// @ts-expect-error any is no string
typeOf(anything).is<string>();
// @ts-expect-error nor is a wider type
typeOf<string | undefined>('').is<string>();
