//! The relation types between nodes, and the distances of the pairs that have none.

use ndarray::Array2;

/// The paper's 19 in its order, then ours. Q is a question word, T a table and C a column.
/// The network adds the three semantic ones itself; they are listed to keep the numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Relation {
    Itself,
    QAdjacent,
    QDistance2,
    THasC,
    CBelongsT,
    THasCPrimary,
    CPrimaryBelongsT,
    CForeign,
    CSameT,
    TForeign,
    QTExact,
    QCExact,
    QTPartial,
    QCPartial,
    QValue,
    Default,
    QQSemantic,
    QTSemantic,
    QCSemantic,
    TReferenced,
    TInferred,
    TInferredReferenced,
    CInferred,
    CRefersT,
    TReferredByC,
    TSpatial,
    QTerm,
    QComment,
    QPartialValue,
    QAbbreviation,
    QSimilar,
    QRelated,
}

pub const RELATIONS: u8 = Relation::QRelated as u8 + 1;
/// Longer paths count as this long.
pub const MAX_DISTANCE: u8 = 7;

/// Replaces each `Default` by `RELATIONS + distance`, where the breadth-first distance is 0 if there
/// is no path. A related pair is at distance 1, so one code tells both relation and distance.
pub fn add_distances(codes: &mut Array2<u8>) {
    let nodes = codes.nrows();
    let blocks = nodes.div_ceil(64);
    let related =
        |node: usize| (0..nodes).filter(|&other| codes[[node, other]] != Relation::Default as u8).collect();
    let neighbours: Vec<Vec<usize>> = (0..nodes).map(related).collect();
    codes.mapv_inplace(|code| if code == Relation::Default as u8 { RELATIONS } else { code });
    // One bit for each node within the distance so far.
    let mut reached = vec![0u64; nodes * blocks];
    for (node, others) in neighbours.iter().enumerate() {
        others.iter().for_each(|other| reached[node * blocks + other / 64] |= 1 << (other % 64));
    }
    for distance in 2.. {
        let before = reached.clone();
        for (node, others) in neighbours.iter().enumerate() {
            for block in 0..blocks {
                let now = others.iter().fold(0, |bits, other| bits | before[other * blocks + block]);
                let mut new = now & !before[node * blocks + block];
                reached[node * blocks + block] |= now;
                while new != 0 {
                    codes[[node, block * 64 + new.trailing_zeros() as usize]] =
                        RELATIONS + distance.min(usize::from(MAX_DISTANCE)) as u8;
                    new &= new - 1;
                }
            }
        }
        if reached == before {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_along_a_chain_are_capped_and_a_stray_node_has_none() {
        let relation = |(a, b): (usize, usize)| match a.abs_diff(b) {
            0 => Relation::Itself,
            1 if a.max(b) < 69 => Relation::QAdjacent,
            _ => Relation::Default,
        } as u8;
        let mut codes = Array2::from_shape_fn((70, 70), relation);
        add_distances(&mut codes);
        let from_62 = [63, 65, 60, 0, 69].map(|other| codes[[62, other]]);
        assert_eq!(
            from_62,
            [Relation::QAdjacent as u8, RELATIONS + 3, RELATIONS + 2, RELATIONS + MAX_DISTANCE, RELATIONS]
        );
    }
}
