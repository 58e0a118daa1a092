/* The IR, as the other rooms use it: its values, its builder, and the facts that can be found of it. */
#ifndef IR_IR_H
#define IR_IR_H

#include "ir/analysis.h"
#include "ir/arrays.h"
#include "ir/build.h"
#include "ir/extent.h"
#include "ir/footprint.h"
#include "ir/own_index.h"

#endif
