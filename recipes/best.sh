# The best method, for recipes to source after common.sh. They set x, z and y to the source, pivot and target.
#
#   ENSEMBLE     how many generators and teachers to train. Default: 1
#   TRAIN_FLAGS  more flags for every training, such as "--preset small" or "--after 2h"
#   MELE_FLAGS   more flags for the direct model's training alone
read -ra training <<<"${TRAIN_FLAGS:-}"
read -ra direct_training <<<"${MELE_FLAGS:-}"
ensemble=${ENSEMBLE:-${ensemble:-1}}
[[ $ensemble =~ ^[1-9]$ ]] || { echo "ENSEMBLE is a number from 1 to 9." >&2 && exit 2; }

# mle PAIR [NAME FLAG…]
mle() { neural train-mle "$data" "$1" -o "$models/${2:-$1}" ${training[@]+"${training[@]}"} "${@:3}"; }

members() {
    mle "$1"
    for ((seed = 2; seed <= ensemble; seed++)); do mle "$1" "$1.$seed" --seed "$seed"; done
}
generators() { members "$z-$x"; }
teachers() { members "$z-$y"; }

# The -m flags of these models.
generators=(-m "$models/$z-$x")
teachers=(-m "$models/$z-$y")
cascade=(-m "$models/$x-$z" "${teachers[@]}")
for ((seed = 2; seed <= ensemble; seed++)); do
    generators+=(-m "$models/$z-$x.$seed")
    teachers+=(-m "$models/$z-$y.$seed")
done

# direct_model FLAG…: trains $models/best.
direct_model() {
    neural train-mele "$data" "$x-$z-$y" -m "$models/$x-$z" "${generators[@]}" "${teachers[@]}" --teacher \
        -o "$models/best" ${training[@]+"${training[@]}"} ${direct_training[@]+"${direct_training[@]}"} "$@"
}

# best_method FLAG…: the same, after the models that it needs.
best_method() {
    step "The generator, the teacher, and the cascade's first leg"
    side_by_side generators teachers
    mle "$x-$z"
    step "The direct model"
    direct_model "$@"
}
